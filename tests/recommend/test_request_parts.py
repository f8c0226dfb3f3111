"""Text, context, roles and declarations, from the user to the model and back."""

import json
import shutil
from dataclasses import replace
from functools import cache

import pyarrow as pa
import pytest

import gnnteam
from gnnteam.errors import ConfigError, DataError
from gnnteam.fairness.reranking import Reranker
from gnnteam.models.ranking import rank
from gnnteam.models.requests import Requests
from gnnteam.recommend.profiles import Profiles
from gnnteam.recommend.query import Query
from tests.recommend.firm import firm_teams

READERS = ["knn", "path"]


@pytest.fixture(scope="module")
def firm(train_quickly):
    """A run of each model on the firm, trained once."""
    return cache(lambda model="knn": train_quickly(model, firm_teams()))


def ask(run, **fields):
    return run.answer([Query(**fields)])[0]


def best(run, k=1, **request):
    return [each.expert for each in run.recommend(k=k, **request)]


@pytest.mark.parametrize("model", READERS)
def test_each_part_steers_the_ranking_and_may_stand_alone(firm, model):
    run = firm(model)
    assert best(run, text="a museum's touch screen", role="developer") == ["kim"]
    assert best(run, text="a web shop", role="DESIGNER") == ["dee"]
    for client, developer in ("acme", "cy"), ("Zenith", "cal"):
        assert best(run, skills=["Swift"], given={"client": client}, role="Developer") == [
            developer
        ]
    of_acme = best(run, 20, given={"Client": "Acme"})
    assert max(map(of_acme.index, ["ann", "cy", "eve"])) < min(map(of_acme.index, ["cal", "eli"]))
    assert set(best(run, 2, role="Designer")) == {"dee", "dot"}
    assert best(run, text="something in Rust") == ["new"]


@pytest.mark.parametrize("model", READERS)
def test_a_word_that_only_a_profile_has_counts_for_its_owner(firm, model):
    answer = ask(firm(model), text="harpsichords", k=20)
    assert not answer.notes
    [owner] = [each for each in answer.recommendations if each.expert == "vet"]
    assert owner.newcomer
    assert owner.score > 0.2


@pytest.mark.parametrize("model", READERS)
def test_newcomers_alone_are_said_to_tell_little(firm, model):
    [note] = ask(firm(model), with_members=["new"]).notes
    assert "no chosen member has a past team" in note
    assert not ask(firm(model), with_members=["new", "ann"]).notes
    assert not ask(firm(model), with_members=["new"], skills=["Swift"]).notes


def test_an_encoder_says_that_it_reads_no_profiles(firm):
    cause = "only experts' profiles match 'harpsichords'"
    assert cause in str(ask(firm("sage"), text="harpsichords").error)
    [note] = ask(firm("sage"), skills=["Swift"], text="harpsichords").notes
    assert cause in note


def test_a_model_that_reads_text_gets_it_and_not_the_guessed_skills(firm):
    run = firm()
    answer = ask(run, text="a basket, no iPhone client", k=3)
    assert (
        answer.skills == [match.skill for match in answer.matched_skills] == ["Payments", "React"]
    )
    assert answer.notes == ["took 'iPhone client' to be out of scope"]
    nothing = Requests.of_skills(run.teams.skills[:1] * 0, run.teams.num_experts)
    nothing.skills.eliminate_zeros()
    _, [scores] = rank(run.scorer, replace(nothing, texts=pa.array(["a basket"])), 3)
    assert [each.score for each in answer.recommendations] == pytest.approx(scores)
    assert run.recommend(text="something in Rust") == run.recommend(["Rust"])


def test_other_models_get_the_skills_and_say_what_they_ignore(firm):
    run = firm("popularity")
    answer = ask(run, text="nightly pipelines", given={"client": "Acme"}, with_members=["kim"])
    assert answer.recommendations == run.recommend(["SQL"], without="kim")
    assert sorted(note.partition(",")[0].partition(";")[0] for note in answer.notes) == [
        "ignored 'Client'",
        "this model only leaves the chosen members out",
    ]
    with pytest.raises(DataError, match=r"reads no context.*nothing to go on"):
        run.recommend(given={"client": "Acme"})


def test_a_fair_list_takes_who_is_qualified_from_the_skills_of_a_text(shared_run, monkeypatch):
    run, seen, rerank = shared_run("knn"), [], Reranker.__call__
    monkeypatch.setattr(
        Reranker, "__call__", lambda *given: seen.append(given[2]) or rerank(*given)
    )
    answer = ask(run, text="mining", fairness={"groups": "gender", "notion": "opportunity"})
    assert len(answer.skills) > 1
    assert set(run.teams.skill_vocabulary.names(seen[0].indices)) == set(answer.skills)


def test_teams_with_texts_and_no_skills_can_be_asked_for(train_quickly):
    table = firm_teams().to_table()
    untagged = table.set_column(1, "skills", pa.array([[]] * len(table), table["skills"].type))
    run = train_quickly("knn", gnnteam.Teams.from_tables(untagged))
    assert best(run, text="a museum", role="Developer") == ["kim"]
    assert run.finder.find("a museum") == []
    with pytest.raises(DataError, match="give a text with words of past teams"):
        run.recommend(text="zzz")


def test_slips_are_named_with_near_matches_and_spoil_only_their_own_query(firm):
    queries = [
        Query(skills="SQL", given={"clinet": "Acme"}),
        Query(skills="SQL", role="Desginer"),
        Query(skills="SQL", replace="eev"),
        Query(given={"client": "Akme"}),
        Query(skills="SQL", given={"client": ["Akme", "Zenith"]}),
        Query(skills="SQL", given={"CLIENT": "Zenith", "Office": "Oslo"}, text="zzz"),
    ]
    *refused, new_client, not_context = firm().answer(queries)
    for answer, meant in zip(refused, ["Client", "Designer", "eve", "Acme"], strict=True):
        assert f"did you mean {meant!r}" in str(answer.error)
    assert new_client.notes == ["ignored unknown Client value 'Akme' (did you mean 'Acme'?)"]
    assert new_client.recommendations == not_context.recommendations
    assert "not trained with it as --context" in not_context.notes[0]
    assert "has a word of 'zzz'" in not_context.notes[1]
    with pytest.raises(ConfigError, match="named twice"):
        firm().recommend(given={"client": "Acme", "Client": "Zenith"})


def test_a_misspelt_name_is_answered_with_the_id_of_a_near_one(train_quickly):
    names = pa.table({"id": ["ann", "bob"], "name": ["Annabel Lee", None]})
    run = train_quickly("popularity", firm_teams().with_experts(names))
    for request in run.recommend, run.form:
        with pytest.raises(DataError, match=r"did you mean 'ann' \(Annabel Lee\)\?"):
            request(["React"], with_members=["Anabel Lee"])


def test_a_replacement_has_the_leavers_role_and_skills_unless_told_otherwise(firm):
    run = firm()
    answer = ask(run, replace="cy")
    assert answer.notes == ["asked for the role (Developer) and skills (Payments; Swift) of 'cy'"]
    expected = run.recommend(["Swift", "Payments"], role="Developer", without="cy")
    assert [each.expert for each in answer.recommendations] == [each.expert for each in expected]
    assert expected[0].expert == "cal"
    assert best(run, skills=["Payments"], replace="dee") == ["dot"]
    assert best(run, skills=["SQL"], replace="eve", role="Designer") == ["dee"]
    assert "both on the team and left out" in str(ask(run, replace="cy", with_members="cy").error)


@pytest.mark.parametrize("model", [*READERS, "sage"])
def test_a_leavers_chance_passes_to_those_who_could_replace_them(firm, model):
    run, request = firm(model), {"skills": ["Swift", "Payments"], "role": "Developer", "k": 20}
    queries = [Query(**request, replace="cy"), Query(**request)]
    after, before = (
        {each.expert: each.score for each in answer.recommendations}
        for answer in run.answer(queries)
    )
    assert before["cy"] > 0.2
    assert sum(after.values()) == pytest.approx(sum(before.values()), rel=1e-4)
    assert list(after) == [expert for expert in before if expert != "cy"]
    assert before["cal"] + before["cy"] / 3 < after["cal"] < 1


@pytest.mark.parametrize("model", ["sage", "metapath2vec", "fnn"])
def test_a_model_that_reads_no_role_still_answers_for_it(firm, model):
    run = firm(model)
    queries = [Query(skills=["Swift"], role=role, k=2) for role in ("Designer", None, "Developer")]
    designers, anybody, developers = run.answer(queries)
    assert not designers.notes
    assert designers.recommendations[0].expert == "dot"
    assert designers.recommendations[1].score < designers.recommendations[0].score / 10
    assert {each.expert for each in developers.recommendations}.isdisjoint({"dot", "dee"})
    [alone] = run.answer(queries[1:2])
    assert best(run, 2, skills=["Swift"]) == [each.expert for each in anybody.recommendations]
    assert anybody.recommendations[0].score == pytest.approx(alone.recommendations[0].score, 1e-4)
    dot = run.teams.expert_vocabulary.find(["dot"])[0]
    in_role = run.score(["Swift"], role="Designer")[dot]
    assert in_role == pytest.approx(designers.recommendations[0].score, rel=1e-4)
    assert run.score(["Swift"], role="Developer")[dot] < in_role / 10


@pytest.mark.parametrize("model", [*READERS, "sage"])
def test_all_who_fill_a_role_come_before_those_who_fill_another(firm, model):
    assert set(best(firm(model), 20, skills=["SQL"], role="Developer")[-2:]) == {"dee", "dot"}
    assert best(firm(model), 20, replace="eve", with_members=["dot"])[-1] == "dee"
    for k in range(1, 10):
        listed = best(firm(model), k, with_members=["dot"], role="Developer")
        assert len(set(listed)) == k


def test_a_leavers_role_is_the_one_on_the_team_in_question(firm, tmp_path):
    table = pa.table(
        {
            "id": ["odd"],
            "year": [2023],
            "skills": [["SQL"]],
            "members": [["dee", "kim"]],
            "roles": [["Developer", "Designer"]],
        }
    )
    path = shutil.copytree(firm().path, tmp_path / "run")
    gnnteam.update(path, gnnteam.Teams.from_tables(table))
    run = gnnteam.open_run(path)
    assert "(Developer)" in ask(run, replace="dee", with_members="kim").notes[0]
    assert "(Designer)" in ask(run, replace="dee", with_members="cy").notes[0]


def test_a_file_and_the_command_line_ask_as_python_does(firm, cli, tmp_path, caplog):
    run, file = firm(), tmp_path / "requests.csv"
    file.write_text(
        "Title,Description,client,Role,replace\n"
        "Web shop,with a checkout,Zenith,developer,\n,,Acme; Zenith,,\n,,,,cy\n,,Nobody,,\n"
    )
    requests = [
        {"text": "Web shop\nwith a checkout", "given": {"client": "Zenith"}, "role": "Developer"},
        {"given": {"client": ["Acme", "Zenith"]}},
        {"replace": "cy"},
    ]
    flags = [
        ["--text", requests[0]["text"], "--given", "client=Zenith", "--role", "Developer"],
        ["--given", "client=Acme; Zenith"],
        ["--replace", "cy"],
    ]
    scores = run.recommend_file(file, 3)["score"].to_numpy().reshape(4, 3)
    assert "1 of 4 requests, such as '4': ignored unknown Client value 'Nobody'" in caplog.text
    assert "1 of 4 requests have no known skill" in caplog.text
    for request, words, in_file in zip(requests, flags, scores, strict=False):
        answer = ask(run, k=3, **request)
        assert in_file == pytest.approx([each.score for each in answer.recommendations], rel=1e-5)
        printed = cli("recommend", run.path, *words, "-k", 3, "--json").stdout
        assert json.loads(printed) == answer.to_dict()
    file.write_text("role\nDesigner\nDesginer\n")
    with pytest.raises(DataError, match="row 3: unknown role 'Desginer'"):
        run.recommend_file(file)
    assert "is not like client=Acme" in cli("recommend", run.path, "--given", "Acme").stderr


def test_explanations_tell_declarations_from_past_teams(firm, cli):
    run = firm("path")
    [newcomer] = run.recommend(["Rust"], 1, explain=True)
    assert (newcomer.expert, newcomer.newcomer, newcomer.evidence.teams) == ("new", True, [])
    assert newcomer.evidence.rests_on_declaration
    assert newcomer.evidence.declared_skills == ["Rust"]
    shown = cli("recommend", run.path, "--skills", "Rust", "-k", 1, "--explain").stdout
    assert "newcomer" in shown
    assert "rests on what they declare" in shown

    request = {"text": "Checkouts for bakeries", "given": {"client": "acme"}, "role": "Developer"}
    veteran = next(each for each in run.recommend(**request, explain=True) if each.expert == "ann")
    assert (veteran.newcomer, veteran.evidence.rests_on_declaration) == (False, False)
    team = veteran.evidence.teams[0]
    assert (team.shared_words, team.shared_context) == (["checkout"], {"Client": ["Acme"]})


def test_a_newcomer_is_like_those_with_the_skills_that_they_declare(firm):
    assert Profiles(firm().scorer).similar("new")[0].expert == "ann"


def test_form_covers_by_declarations_and_judges_by_the_whole_request(firm):
    run = firm()
    for client, developer in ("Acme", "cy"), ("Zenith", "cal"):
        fields = {"given": {"client": client}, "role": "Developer", "size": 1}
        assert run.form(text="an iPhone client", **fields).teams[0].members == [developer]
    assert run.form(["Rust"], size=1).teams[0].members == ["new"]
    holders = run.form(["React"], objectives={"size": 1}, top=9).teams
    assert {team.members[0] for team in holders} == {"ann", "bob", "new"}  # Dee only sat by.

    found = run.form(text="a web shop. Payments are out of scope", given={"client": "Akme"})
    assert found.skills == ["React"]
    assert len(found.notes) == 2
    only_fit = run.composer.prepare(["SQL"], "a web shop", choose_skills=False)
    assert only_fit.request.skills == ("SQL",)
    assert only_fit.forecast.scores == pytest.approx(run.score(["SQL"], text="a web shop"))
    assert only_fit.forecast.scores != pytest.approx(run.score(["SQL"]))
    with pytest.raises(DataError, match="no skill fits 'a kiosk'"):
        run.form(text="a kiosk")


@pytest.mark.parametrize(
    "fields", [{}, {"fairness": "det_greedy"}, {"where": {"regions": "London"}}]
)
def test_every_model_answers_with_chances(shared_run, fields):
    run = shared_run("sage")
    skills = run.teams.skill_vocabulary.ids[:2]
    chances = dict(zip(run.teams.expert_vocabulary.ids, run.score(skills), strict=True))
    for each in run.recommend(skills, **fields):
        assert (each.model_score or each.score) == pytest.approx(chances[each.expert], rel=1e-4)
