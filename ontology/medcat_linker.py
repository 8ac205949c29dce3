"""Link a label with medcat: the user's model pack, or a concept database built from our names."""

import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from ontology.codes import common_code, is_exact, parse_code
from ontology.errors import OntologyError
from ontology.names import load_names
from ontology.text import fold, name_key, plain_key


class Mention(NamedTuple):
    name: str
    identifier: str
    code: str | None
    # Whether the label is this name and no more. medcat finds "melanoma" in "melanoma in situ".
    whole: bool


class MedcatLinker:
    def __init__(self, pack: Path | None = None) -> None:
        try:
            import medcat.cat  # noqa: F401
        except ImportError as error:
            raise OntologyError(
                "medcat is not installed. Run: pip install 'clinical-cascade[medcat]'"
            ) from error
        self._cat = _load_pack(pack) if pack else build_medcat(_plain_names())
        # medcat's tokenizer may cut a word at an accent, so our own database has none.
        self._prepare = str if pack else fold

    def mentions(self, label: str) -> list[Mention]:
        entities = self._cat.get_entities(self._prepare(label))["entities"].values()
        return [
            Mention(entity["pretty_name"], entity["cui"], _code(entity), _is_whole(entity, label))
            for entity in entities
        ]


def _is_whole(entity: dict[str, Any], label: str) -> bool:
    covers = plain_key(entity["source_value"]) == plain_key(label)
    # The detected name differs from the text when medcat has corrected its spelling.
    return covers and name_key(entity["detected_name"]) == name_key(label)


def _code(entity: dict[str, Any]) -> str | None:
    if is_exact(entity["cui"]):
        return parse_code(entity["cui"])
    mapped = entity.get("icd10") or ()
    return common_code(
        parse_code(each["chapter"] if isinstance(each, dict) else each) for each in mapped
    )


def _plain_names() -> list[tuple[str, str]]:
    return [(name.code, name.text) for name in load_names().values() if not name.ambiguous]


def build_medcat(names: Iterable[tuple[str, str]]) -> Any:
    """A medcat that finds these names, each given after its code."""
    import pandas as pd
    from medcat.cat import CAT
    from medcat.config import Config
    from medcat.model_creation.cdb_maker import CDBMaker
    from medcat.vocab import Vocab

    config = Config()
    config.general.nlp.provider = "regex"
    config.general.spell_check = False
    # The default linker needs word vectors, to choose between the readings of a name.
    config.components.linking.comp_name = "primary_name_only_linker"
    rows = [(code, fold(name), "P") for code, name in names]
    table: Any = pd.DataFrame(rows, columns=["cui", "name", "name_status"])
    return CAT(CDBMaker(config).prepare_csvs([table]), Vocab(), config)


def _load_pack(pack: Path) -> Any:
    from medcat.cat import CAT

    if not pack.exists():
        raise OntologyError(f"{pack} does not exist. Give a medcat model pack's zip or folder.")
    try:
        if pack.is_dir():
            return CAT.load_model_pack(str(pack))
        # medcat would unpack it beside the zip, and later prefer that copy to a newer zip.
        with tempfile.TemporaryDirectory() as folder:
            shutil.unpack_archive(pack, folder, "zip")
            return CAT.load_model_pack(folder)
    except Exception as error:  # Unpickling a pack can raise anything.
        raise OntologyError(
            f"medcat could not load {pack} ({type(error).__name__}). Give a model pack's zip or "
            "folder, and install what the pack needs, such as its spaCy model."
        ) from error
