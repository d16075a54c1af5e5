"""Seeded mutations of valid reviews, with the standard library's parser as the reference."""

import json
from random import Random

import msgspec
import pytest

from reviewpulse.config.input_format import InputFormat
from reviewpulse.decoding.decoder import Decoder
from reviewpulse.schema.records import Review

SEED_INPUTS = [
    '{"id":7,"text":"好看 :)","rating":4.5,"item":"x","language":"zh-TW","domain":"movie"}'.encode(),
    rb'{"body":{"text":"Fine \ud83d\ude02","n":[1,{"a":null}]},"text":"Dull.","id":"a"}',
]
FRAGMENTS = [
    *(bytes([byte]) for byte in b'{}[]",:\\ \n\r\x00\xff\xed-.e0'),
    *(
        rb"\ud800",
        rb"\u0000",
        b"1e999",
        b"9" * 30,
        b"9" * 5000,
        b"[" * 70,
        b"null",
        b"\xef\xbb\xbf",
        b'"text":',
    ),
]
INPUT_FORMATS = [
    InputFormat(),
    InputFormat(text_field="body.text", keep=("body.n", "id")),
    InputFormat(plain_text=True),
]


@pytest.mark.parametrize("input_format", INPUT_FORMATS, ids=["standard", "nested", "plain"])
def test_every_mutation_yields_a_result_that_encodes_as_one_line(input_format):
    random, decoder, accepted_count = Random(0), Decoder(input_format), 0
    for _ in range(20_000):
        value = bytearray(random.choice(SEED_INPUTS))
        for _ in range(random.randint(1, 3)):
            offset = random.randrange(len(value))
            value[offset : offset + random.randrange(3)] = random.choice(FRAGMENTS)
        result = decoder.decode(bytes(value), 1)
        line = msgspec.json.encode(result)
        assert b"\n" not in line
        json.loads(line.decode(), parse_int=str)
        if isinstance(result, Review):
            accepted_count += 1
            if input_format is INPUT_FORMATS[0]:
                assert result.text == json.loads(value.decode("utf-8-sig"), parse_int=str)["text"]
    assert accepted_count > 500
