"""Things that each detector must find, and ordinary text that none may touch."""

from filters.chains import Chain
from filters.kinds.detector import Detects
from filters.models import Filter

BODY = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
LABEL = "RSA PRIVATE " + "KEY-----"

# Keys are put together here so that no scanner takes this file for a leak.
FOUND = {
    "emails": [
        "ana@example.com",
        "o'neil.b+tag@mail.example.co.uk",
        "josé@españa.es",
        "ａｎａ＠example．com",
        "an\u200ba@exam\u00adple.com",
    ],
    "cards": [
        "4111111111111111",
        "4111 1111 1111 1111",
        "5555-5555-5555-4444",
        "2223 0031 2200 3222",
        "3782 822463 10005",
        "3056 930902 5904",
        "6011\u00a01111\u00a01111\u00a01117",
        "４１１１ １１１１ １１１１ １１１１",
        "٤١١١١١١١١١١١١١١١",
        "4111\u200b1111\u200d1111\u20601111",
    ],
    "ibans": [
        "DE89370400440532013000",
        "de89 3704 0044 0532 0130 00",
        "GB82 WEST 1234 5698 7654 32",
        "ES91-2100-0418-4502-0005-1332",
        "BE68 5390 0754 7034",
        "NO9386011117947",
    ],
    "phones": [
        "+14155550132",
        "+1 (415) 555-0132",
        "+44 (0)20 7946 0958",
        "(+34) 612 345 678",
        "0049 30 901820",
        "+33 1 42 68 53 00",
        "(415) 555-0132",
        "415.555.0132",
        "1-800-555-0199",
        "020 7946 0958",
        "07700 900123",
        "01 42 68 53 00",
        "(02) 9876 5432",
        "(11) 91234-5678",
        "612 34 56 78",
    ],
    "keys": [
        "sk-" + "proj-Ab3dEf6hIj9kLm2nOp5qRs8t_Uv",
        "sk_live_" + "4eC39HqLyjWDarjtT1zdp7dc",
        "ghp_" + "a1B2" * 9,
        "AKIA" + "IOSFODNN7EXAMPLE",
        "AIza" + "Sy1-_" * 7,
        "xoxb-" + "1234567890-abcdefghij",
        "eyJhbGciOiJIUzI1NiJ9." + "eyJzdWIiOiIxIn0.dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk",
        f"-----BEGIN {LABEL}\n{BODY}\n{BODY}\nAb==\n-----END {LABEL}",
        rf"-----BEGIN {LABEL}\n{BODY}\nAb==\n-----END {LABEL}",
        f"-----BEGIN {LABEL}\n{BODY}\n{BODY}",
    ],
}
ORDINARY = [
    "2024-01-02, 01.02.2024 10:30, 01/02/2024 12, 02-03-2024 1230 and 2024-01-02T10:30:00+02:00",
    "$1,234,567.89 or 1 234 567 890 € or 612 345 678 people, up +1234567.89 or +15%",
    "order 4155550132, #415-555-0132, INV-020-7946-0958, 1704189600000, 0000123456",
    "550e8400-e29b-41d4-a716-446655440000 on 192.168.100.200, version 10.0.19045.3803",
    "ISBN 978-0-306-40615-7, ZIP 02134-1234, in 2019 2020 2021 2022, or 01 02 03",
    "pi is 3.4111111111111111, not 4111 1111 1111 1112 or DE89370400440532013001",
    "react@18.2.0, logo@2x.png, @ana, task-management-for-the-whole-team, sk-learn",
    "-----BEGIN PUBLIC KEY----- and call me on 2024-01-02; phone: 1299.99",
    "Ｆｕｌｌ width, a\u200bb and 👩\u200d👩\u200d👧 stay as they are",
]


def chain(*settings):
    return Chain([Filter(slug=f"f{n}", **values) for n, values in enumerate(settings)])


def pattern(source, **more):
    return {"kind": "pattern", "pattern": source, **more}


def words(listed, **more):
    return {"kind": "words", "words": listed, **more}


DETECTORS = {"detectors": Detects.values}
