"""Compiler of the emoji shortcodes of Unicode CLDR, GitHub and Slack, such as `:thumbsup:`."""

import emoji

from reviewpulse.text.packaged_tables import SHORTCODES_FILE, write_table


def compile_shortcodes() -> None:
    emoji_by_shortcode = {
        shortcode.lower(): text
        for text, entry in emoji.EMOJI_DATA.items()
        for shortcode in (entry["en"], *entry.get("alias", ()))
        if "skin_tone" not in shortcode
    }
    write_table(SHORTCODES_FILE, emoji_by_shortcode)
