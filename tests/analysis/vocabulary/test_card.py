import pytest

import tokviz


@pytest.mark.hub
def test_a_bpe_card(real, library):
    card = real("gpt2").card(262)
    assert card.parts == ("Ġt", "he")
    assert [(merge.token, merge.rank) for merge in card.merging.merges] == [("Ġt", 0), ("he", 2), ("Ġthe", 6)]
    assert {row.token for row in card.variants} == {"the", "The", "THE", "ĠThe", "ĠTHE"}
    assert [row.token for row in card.built[:2]] == ["Ġthey", "Ġtheir"]
    assert 262 in library("gpt2").encode(card.reach.text).ids


@pytest.mark.outside_data
@pytest.mark.parametrize("token", ["the</w>", "the", "ing</w>"])
def test_the_tree_ends_in_the_token_whether_or_not_it_has_the_suffix(real, token):
    assert real("clip.json").card(token).merging.merges[-1].token == token


@pytest.mark.hub
def test_a_wordpiece_card_lists_longer_tokens_in_the_same_position(real):
    card = real("bert-base-uncased").card("token")
    assert card.merging is None and card.parts is None
    assert all(row.token.startswith("token") for row in card.built)
    assert "##ing" in [row.token for row in real("bert-base-uncased").card("ing").variants]
    assert "there" in [row.token for row in real("bert-base-uncased").card("the").built]


@pytest.mark.hub
def test_bytes_of_a_split_character_have_no_code_point(real):
    first, second = real("gpt2").card("æĿ").characters
    assert (first.char, first.bytes, first.name) == (None, b"\xe6", "first of a character's 3 bytes")
    assert second.bytes == b"\x9d"


@pytest.mark.parametrize("token", [88, -1, 10**30, "nonesuch", 1.5])
def test_a_token_that_is_not_there(token):
    with pytest.raises(tokviz.TokvizError, match=r"has no id|No token is stored"):
        tokviz.vocabulary("wordlevel-stories").card(token)
