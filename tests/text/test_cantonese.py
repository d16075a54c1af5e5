from reviewpulse.text.cantonese import MANDARIN_BY_CANTONESE
from reviewpulse.text.characters import to_text
from reviewpulse.text.normalizer import normalize_texts


def test_replacements_preserve_length_and_have_normalized_sources():
    for cantonese, mandarin in MANDARIN_BY_CANTONESE.items():
        assert len(cantonese) == len(mandarin)
        assert to_text(normalize_texts([cantonese]).code_points)[1:-1] == cantonese
