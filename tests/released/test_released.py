"""Everything that a release offered keeps working. A failure here means that a user's program would break."""

import pytest

import tokviz
from tests.released import interface
from tests.released.stored import FOLDER, GOLDEN_FILE, STORED, STORED_CODE
from tests.support.apptest import open_page, visit_of
from tokviz.formats.share import PARAMETER, unpack


@pytest.mark.parametrize("release", sorted(FOLDER.glob("*.txt")), ids=lambda path: path.stem)
def test_names_signatures_attributes_flags_and_json_keys_are_kept(release):
    promised = set(release.read_text(encoding="utf-8").splitlines())
    assert sorted(promised - interface.facts()) == []


def test_page_addresses_are_kept():
    pages = visit_of(open_page()).pages
    addresses = {name: page.url_path for name, page in pages.items()}
    assert (
        addresses.items()
        >= {
            "pipeline": "",
            "compare": "compare",
            "mismatch": "mismatch",
            "check": "check",
            "vocabulary": "vocabulary",
            "learn": "learn",
        }.items()
    )


def test_a_stored_share_link_opens_whole():
    assert PARAMETER == "share"
    assert unpack(STORED_CODE).model_dump(mode="json", exclude_unset=True) == STORED


def test_a_stored_golden_file_passes():
    result = tokviz.verify("unigram", GOLDEN_FILE)
    assert (result.total, result.matched) == (48, 48)
