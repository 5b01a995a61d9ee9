"""A row's name: its person's ID and, where a person has several rows, the visit."""

AT = " @ "


def row_name(person: str, visit: str) -> str:
    return f"{person}{AT}{visit}" if visit else person


def person_of(row: object) -> str:
    return str(row).partition(AT)[0]


def visit_of_row(row: object) -> str:
    return str(row).partition(AT)[2]
