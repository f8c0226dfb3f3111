"""The GitHub benchmark's CSV: repositories, their languages and their contributors."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa

from gnnteam.data.importers.assembly import Records, assemble, batched, dates_in, links, years_in
from gnnteam.data.importers.dumps import read_dump
from gnnteam.data.importers.importer import Importer, Options, Sample
from gnnteam.data.ledger import Ledger
from gnnteam.data.teams import Teams

# The benchmark's choice: GitHut's ranking by pull requests in the first quarter of 2024.
TOP_LANGUAGES = frozenset(
    "adblock filter list,antlr,assembly,bicep,bitbake,c,c#,c++,clojure,cmake,codeql,coffeescript,"  # noqa: SIM905
    "coldfusion,common lisp,coq,css,cuda,cython,d,dart,dm,dockerfile,elixir,elm,emacs lisp,erlang,"
    "f#,fortran,gap,gherkin,glsl,go,groovy,haml,haskell,haxe,hcl,hoon,html,java,javascript,"
    "jetbrains mps,jinja,json,jsonnet,julia,jupyter notebook,kotlin,less,llvm,lua,makefile,"
    "markdown,mathematica,matlab,mlir,nim,nix,nunjucks,objective-c,ocaml,pascal,perl,php,plpgsql,"
    "powershell,puppet,python,qml,r,reason,roff,ruby,rust,saltstack,sass,scala,scheme,scss,shell,"
    "smalltalk,smarty,sqf,standard ml,starlark,swift,swig,systemverilog,tcl,tex,twig,typescript,"
    "vala,verilog,vim script,vue,webassembly,xslt,yaml,zap".split(",")
)
_COLUMNS = {
    "id": ("repo",),
    "people": ("collabs",),
    "languages": ("langs",),
    "created": ("created_at",),
}
_AS_JSON = ("'", '"'), ('": False', '": false'), ('": True', '": true'), ('": None', '": null')


class Contributor(msgspec.Struct, gc=False):
    id: int
    login: str


@dataclass(frozen=True)
class Repository:
    id: str
    created: str | None
    languages: list[str]
    contributors: list[Contributor]


def recognises(sample: Sample) -> bool:
    return sample.has(rb"\A.*\bcollabs\b", rb"\A.*\blangs\b")


def read(paths: list[Path], options: Options, ledger: Ledger) -> Teams:
    records = Records.concatenate(map(_records, batched(_repositories(paths, ledger))))
    return assemble(records, underscored=True, opentf_ids=options.opentf_ids)


def _repositories(paths: list[Path], ledger: Ledger) -> Iterator[Repository]:
    for path in paths:
        for block in read_dump(path, _COLUMNS, ledger, delimiter=",", holds_teams=True):
            for row in block.to_pylist():
                repository = _repository(row)
                if isinstance(repository, str):
                    ledger.drop(repository, row["id"] or path)
                else:
                    yield repository


def _repository(row: dict[str, Any]) -> Repository | str:
    """The repository, or the reason to drop it."""
    try:
        languages = _literal(row["languages"] or "{}", dict[str, Any])
        # An object in place of the list is an error message from GitHub's API.
        people = _literal(row["people"] or "[]", list[Contributor] | dict[str, Any])
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return "unreadable"
    if not row["id"]:
        return "no id"
    if not people or not isinstance(people, list):
        return "no contributor list"
    if TOP_LANGUAGES.isdisjoint(map(str.lower, languages)):
        return "no top-100 language"
    return Repository(row["id"], row["created"], list(languages), people)


def _literal(text: str, type_: Any) -> Any:
    """Parse a Python literal without running it. Most are JSON but for their spelling."""
    if '"' not in text and "\\" not in text:
        respelt = text
        for old, new in _AS_JSON:
            respelt = respelt.replace(old, new)
        with suppress(msgspec.DecodeError):
            return msgspec.json.decode(respelt, type=type_)
    return msgspec.convert(ast.literal_eval(text), type_)


def _records(repositories: list[Repository]) -> Records:
    ids = pa.array([repository.id for repository in repositories], pa.string())
    created = pa.array([repository.created for repository in repositories], pa.string())
    languages = [repository.languages for repository in repositories]
    teams = [repository.contributors for repository in repositories]
    return Records(
        pa.table({"id": ids, "year": years_in(created), "date": dates_in(created)}),
        skills=links(languages, id=[language for group in languages for language in group]),
        members=links(
            teams,
            id=[str(person.id) for team in teams for person in team],
            name=[person.login for team in teams for person in team],
        ),
    )


IMPORTER = Importer(recognises, read, options=("opentf_ids",), credit="Public GitHub metadata")
