import sys

import msgspec

from reviewpulse import Scorer
from reviewpulse.cli.views.records import RecordPrinter
from reviewpulse.config.input_format import InputFormat
from reviewpulse.decoding.decoder import Decoder


def test_terminal_shows_the_title_and_every_answer(capsys, monkeypatch):
    value = b'{"title": "Awful plot", "text": "Seen on Friday", "pros": "The staff", "cons": "Parking"}'
    formats = InputFormat(title_field="title"), InputFormat(answer_fields=("pros", "cons"))
    records = Scorer.load().score_reviews(
        [Decoder(input_format).decode(value, 7) for input_format in formats]
    )
    with monkeypatch.context() as patch:
        patch.setattr(sys.stdout, "isatty", lambda: True)
        printer = RecordPrinter()
    printer.print_lines(list(map(msgspec.json.encode, records)))
    output = capsys.readouterr().out
    for expected in "Awful plot Seen on Friday", "7 · pros", "The staff", "7 · cons", "Parking":
        assert expected in output
