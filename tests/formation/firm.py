"""A made-up firm with a planted shape of team, a leaver, a new hire and a mere signer."""

import numpy as np
import pyarrow as pa

from gnnteam.data.teams import Teams

WEB, BANK = ["react", "payments", "figma"], ["java", "cobol"]


def make_firm():
    """Web teams are a lead, two developers and a designer. Bank teams have no designer."""
    rng, rows = np.random.default_rng(0), []
    for number in range(60):
        if number % 3:
            developers = rng.choice(["web0", "web1", "web2", "web3", "leaver", "leaver"], 4, False)
            seats = dict.fromkeys(list(dict.fromkeys(developers))[:2], "Developer")
            seats |= {f"lead{rng.integers(2)}": "Lead", f"art{rng.integers(2)}": "Designer"}
        else:
            seats = {"veteran": "Developer", f"bank{rng.integers(2)}": "Developer", "lead2": "Lead"}
        rows.append(
            {
                "id": f"t{number}",
                "year": 2022 + number // 20,
                "skills": WEB if number % 3 else BANK,
                "members": [*seats, "signer"],
                "roles": [*seats.values(), "Reviewer"],
                "hours": [300.0] * len(seats) + [2.0],
            }
        )
    staff = {f"web{n}": ("Developer", {"react": 3, "payments": 2}) for n in range(4)}
    staff |= {f"lead{n}": ("Lead", {"planning": 4}) for n in range(3)}
    staff |= {f"art{n}": ("Designer", {"figma": 4}) for n in range(2)}
    staff |= {
        "bank0": ("Developer", {"java": 4}),
        "bank1": ("Developer", {}),
        "veteran": ("Developer", {"cobol": 5}),
        "signer": ("Lead", {"planning": 5}),
        "leaver": ("Developer", {}),
        "hire": ("Developer", {"react": 5, "payments": 5}),
    }
    experts = [
        {
            "id": name,
            "role": role,
            "skills": list(levels) or None,
            "skill_levels": list(map(float, levels.values())) or None,
            "available": name != "leaver",
            "price": 100.0,
        }
        for name, (role, levels) in staff.items()
    ]
    return Teams.from_tables(pa.Table.from_pylist(rows), pa.Table.from_pylist(experts))
