"""Every objective and rule by brute force on networkx, sharing nothing with the solvers."""

import math
from datetime import timedelta
from functools import cache
from itertools import chain, combinations, permutations, product

import networkx as nx

ON_OWN_TIES = {"diameter", "spanning-tree", "edge-sum", "temporal"}
MAXIMISED = {"match", "fit", "density"}


def subsets(items):
    items = list(items)
    return chain.from_iterable(combinations(items, size) for size in range(len(items) + 1))


def to_networkx(network):
    graph = nx.empty_graph(len(network))
    for arc, (tail, head) in enumerate(zip(network.tails, network.neighbours, strict=True)):
        recency = None if network.recency_cost is None else network.recency_cost[arc]
        data = {"weight": network.cost[arc], "strength": network.strength[arc], "recency": recency}
        graph.add_edge(int(tail), int(head), **data)
    return graph


def tree_weight(graph, people, weight="weight"):
    part = nx.Graph(graph.subgraph(people))
    if len(part) > 1 and not nx.is_connected(part):
        return math.inf
    return nx.minimum_spanning_tree(part, weight).size(weight)


class Oracle:
    def __init__(self, pool, request, scores=None):
        self.request, self.pool = request, pool
        self.forecast = scores if hasattr(scores, "seats") else None
        self.scores = self.forecast.scores if self.forecast else scores
        self.rows = pool.attributes.to_pylist()
        self.index = {row["id"]: index for index, row in enumerate(self.rows)}
        self.allowed = [
            index
            for index, row in enumerate(self.rows)
            if row["id"] not in (*request.without, request.replace)
            and (not request.start or self.is_free(row))
            and (not request.where or row["location"] in request.where.regions)
            and (request.max_load is None or row["load"] < request.max_load)
        ]
        self.graph = nx.Graph(to_networkx(pool.network).subgraph(self.allowed))
        self.distance = nx.floyd_warshall(self.graph)
        self.tree = cache(lambda people: tree_weight(self.graph, people))
        self.holders, self.demand = {}, {}
        for skill in request.skills:
            people, levels = pool.holders(pool.skills.ids.index(skill))
            self.holders[skill] = set(people[levels >= request.min_level.get(skill, 0)].tolist())
            self.demand[skill] = request.holders.get(skill, 1)

    def is_free(self, row):
        request = self.request
        for offset in range((request.end - request.start).days + 1):
            day = request.start + timedelta(offset)
            own = (each for each in self.pool.bookings if each.expert == row["id"])
            booked = sum(each.allocation for each in own if each.start <= day <= each.end)
            employed = (row["since"] or "") <= str(day) <= (row["until"] or "9")
            if not employed or booked + (request.allocation or 1) > row["capacity"]:
                return False
        return True

    def roles_of(self, person):
        return set(filter(None, self.rows[person].get("role", "").split("; ")))

    def fills_roles(self, team):
        request = self.request
        seats = [role for role, count in request.roles.items() for _ in range(count)]
        may_grow = not seats or "size" in request.limits or request.replace
        return (may_grow or len(team) == max(len(seats), request.min_size or 0)) and any(
            all(role in self.roles_of(person) for role, person in zip(seats, people, strict=True))
            for people in permutations(team, len(seats))
        )

    def match(self, team):
        request, forecast = self.request, self.forecast
        seats = [role for role, count in request.roles.items() for _ in range(count)]
        if seats:
            size = len(request.with_members) + 1 if request.replace else 0
            seats += [None] * (max(request.min_size or 0, size) - len(seats))
        else:
            seats = forecast.seats if forecast else [None] * max(round(sum(self.scores)), 1)

        def best_seating(seats, people):
            """Each empty seat costs 1, and so does each person who is left over."""
            if not seats:
                return -len(people)
            role, options = seats[0], [best_seating(seats[1:], people) - 1]
            for person in people:
                own = self.roles_of(person)
                if role is None or role in own or not (own or request.roles):
                    chance = (forecast.in_role if forecast else {}).get(role, self.scores)[person]
                    options.append(chance + best_seating(seats[1:], people - {person}))
            return max(options)

        together = forecast.together if forecast else {}
        both = sum(together[a][b] for a, b in permutations(team, 2) if a in together)
        size, levels = max(len(team), len(seats), 2), self.pool.levels.toarray()
        ablest = [
            max(levels[self.pool.skills.ids.index(skill), person] for person in held & set(team))
            for skill, held in self.holders.items()
        ]
        expertise = 0.25 + 0.75 * sum(ablest) / len(ablest) / levels.max()
        seating = best_seating(seats, set(team)) / len(seats)
        return seating + 0.5 * both / (size * (size - 1)) + 0.5 * expertise

    def fit(self, team):
        counted = len(self.forecast.seats) if self.forecast and self.forecast.usual else None
        likeliest = sorted((self.scores[person] for person in team), reverse=True)[:counted]
        return 2 * sum(likeliest) / (len(team) + sum(self.scores))

    def costs(self):
        """For every valid team, its cost in each of the request's objectives."""
        names, limits = [*self.request.objectives, *self.request.limits], self.request.limits
        valid = {}
        for team in filter(self.keeps_rules, subsets(self.allowed)):
            values = {name: self.value(name, team) for name in names}
            sign = {name: -1 if name in MAXIMISED else 1 for name in names}
            kept = all(sign[name] * (values[name] - limits[name]) < 1e-9 for name in limits)
            if kept and math.inf not in values.values():
                valid[team] = [sign[name] * values[name] for name in self.request.objectives]
        return valid

    def keeps_rules(self, team):
        request, ids = self.request, {self.rows[person]["id"] for person in team}
        counts = [sum(self.rows[p][q.attribute] == q.value for p in team) for q in request.quotas]
        return (
            all(len(self.holders[s] & set(team)) >= self.demand[s] for s in request.skills)
            and set(request.with_members) <= ids
            and len(team) >= (request.min_size or 0)
            and (not request.replace or len(team) == len(request.with_members) + 1)
            and self.fills_roles(team)
            and not any(set(pair) <= ids for pair in request.apart)
            and all(
                quota.least <= count <= (count if quota.most is None else quota.most)
                for quota, count in zip(request.quotas, counts, strict=True)
            )
        )

    def value(self, name, team):
        rows = [self.rows[person] for person in team]
        own = self.graph.subgraph(team)
        return {
            "size": lambda: len(team),
            "match": lambda: self.match(team),
            "fit": lambda: self.fit(team),
            "price": lambda: sum(row["price"] for row in rows),
            "load": lambda: sum(row["load"] for row in rows),
            "proficiency": lambda: sum(1 / max(row["level"], 0.01) for row in rows),
            "diameter": lambda: _widest(nx.floyd_warshall(own), team),
            "spanning-tree": lambda: self.tree(team),
            "edge-sum": lambda: own.size("weight") if self.tree(team) < math.inf else math.inf,
            "temporal": lambda: tree_weight(self.graph, team, "recency"),
            "density": lambda: own.size("strength") / len(team),
            "steiner": lambda: self.steiner(team),
            "network-diameter": lambda: _widest(self.distance, team),
            "sum-distances": lambda: self.assigned(team, self.pair_sum),
            "leader-distance": lambda: self.assigned(team, self.leader_sum),
            "geographic": lambda: max(_gaps(_kilometres, rows), default=0),
            "geographic-sum": lambda: sum(_gaps(_kilometres, rows)),
            "timezone": lambda: max(_gaps(_hours, rows), default=0),
            "timezone-sum": lambda: sum(_gaps(_hours, rows)),
        }[name]()

    def steiner(self, team):
        if ON_OWN_TIES & {*self.request.objectives, *self.request.limits}:
            return self.tree(team)
        others = subsets(set(self.allowed) - set(team))
        return min(self.tree(tuple(sorted(team + extra))) for extra in others)

    def assigned(self, team, total):
        if _widest(self.distance, team) == math.inf:
            return math.inf
        ways = [combinations(self.holders[s] & set(team), self.demand[s]) for s in self.holders]
        return min(total(team, sum(way, ())) for way in product(*ways))

    def pair_sum(self, _team, duties):
        return sum(self.distance[a][b] for a, b in combinations(duties, 2))

    def leader_sum(self, team, duties):
        return min(sum(self.distance[leader][person] for person in duties) for leader in team)


def _widest(distance, team):
    return max(distance[a][b] for a in team for b in team)


def _gaps(gap, rows):
    return [gap(a, b) for a, b in combinations(rows, 2)]


def _kilometres(a, b):
    north, south, across = map(math.radians, (a["lat"], b["lat"], a["lon"] - b["lon"]))
    cosine = math.sin(north) * math.sin(south) + math.cos(north) * math.cos(south) * math.cos(
        across
    )
    return 6371.0088 * math.acos(cosine)


def _hours(a, b):
    return min((a["timezone"] - b["timezone"]) % 24, (b["timezone"] - a["timezone"]) % 24)
