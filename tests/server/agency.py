"""A small agency with awkward names, and with planted answers for every kind of request."""

from datetime import date

import pyarrow as pa

from gnnteam.data.teams import Teams

# Title, text, skills, the developer for each of two clients, and the designer.
WORK = [
    ("Web shop", "A basket and a checkout.", ["JavaScript", "Payments"], ("ann", "bob"), "dee"),
    ("Mobile app", "An iPhone client.", ["Swift", "Café"], ("wei1", "wei2"), "soren"),
    ("Data lake", "Nightly pipelines.", ["python", "H01M10/44"], ("lukasz", "x/similar"), "dee"),
    ("Careers site", "Job adverts.", ["Résumé", "Search, ranking"], ("..", "ann"), "soren"),
]
ROLES = ["Developer", "Designer", "Tester"]
CLIENTS = ["Acme Holdings", "Zenith"]
# Id, name, role, location, price and declared skills. Only Cobb knows COBOL, and Nina is new.
PEOPLE = [
    ("ann", "Ann Abara", "Developer", "Leeds, UK", 282.5, ["JavaScript", "Payments"]),
    ("bob", "Bob Brandt", "Developer", "Oslo, Norway", 400, ["JavaScript"]),
    ("wei1", "Wei Zhang", "Developer", "Leeds, UK", 500, ["Swift"]),
    ("wei2", "Wei Zhang", "Developer", "Leeds, UK", 510, None),
    ("lukasz", "Łukasz Żak", "Developer", "Oslo, Norway", 520, ["python"]),
    ("x/similar", "Xavier Simms", "Developer", "Leeds, UK", 530, ["python"]),
    ("..", "Dot Dotson", "Developer", "Leeds, UK", 540, ["Résumé"]),
    ("cobb", "Cobb Olsen", "Developer", "Oslo, Norway", 900, ["COBOL"]),
    ("nina", "Nina Novak", "Developer", "Leeds, UK", 450, ["Rust", "JavaScript", "Payments"]),
    ("dee", "Dee Dalton", "Designer", "Leeds, UK", 300, ["Figma"]),
    ("soren", "Søren Holm", "Designer", "Oslo, Norway", 310, ["Figma"]),
    *((f"t{n}", f"Tester Longname {n}", "Tester", "Leeds, UK", 600, ["QA"]) for n in range(12)),
]
BOOKINGS = """expert,project,start,end,allocation
cobb,Secret merger,2031-03-01,2031-03-20,100%
ann,Secret merger,2031-03-01,2031-06-30,40%
"""


def past_team(number):
    (title, text, skills, developers, designer), client = WORK[number % 4], number // 4 % 2
    members = [developers[client], designer, f"t{number // 8}"]
    about = {"id": f"p{number}", "title": title, "text": text, "year": 2020 + number // 24}
    return about | {"Client": CLIENTS[client], "skills": skills, "members": members, "roles": ROLES}


def agency_teams():
    rows = list(map(past_team, range(96)))
    columns = "id", "name", "role", "location", "price", "skills"
    people = [
        dict(zip(columns, person, strict=True)) | {"since": date(2020, 1, 1)} for person in PEOPLE
    ]
    teams = Teams.from_tables(pa.Table.from_pylist(rows), pa.Table.from_pylist(people))
    return teams.with_context(["Client"])
