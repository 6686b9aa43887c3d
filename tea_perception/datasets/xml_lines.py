"""XML whose elements remember their line, which ElementTree's own parser forgets."""

from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from tea_perception.errors import InputError
from tea_perception.text_files import read_text


def parse_xml(path: Path) -> Element:
    """Each element gains the attribute `line`."""
    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.StartElementHandler = lambda tag, attributes: builder.start(
        tag, {**attributes, "line": str(parser.CurrentLineNumber)}
    )
    parser.EndElementHandler = builder.end
    parser.CharacterDataHandler = builder.data
    try:
        parser.Parse(read_text(path), True)
    except expat.ExpatError as error:
        raise InputError(
            f"{path}, line {error.lineno}: this is not valid XML "
            f"({expat.ErrorString(error.code)}); correct it or save it again."
        ) from error
    return builder.close()
