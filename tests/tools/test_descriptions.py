"""Reading descriptions, and building the requests that they describe."""

import copy
import json
import re
from email import message_from_bytes
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from tenants.errors import Invalid
from tools.kinds.openapi.descriptions import read
from tools.kinds.openapi.routes import FORM, MULTIPART, Route, Unsendable, build
from tools.schemas import problem_with

TEXT = {"type": "string"}
TEXTS = {"type": "array", "items": TEXT}


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def body(schema, media_type="application/json", **media):
    return {"requestBody": {"content": {media_type: {"schema": schema, **media}}}}


def listing(paths, schemas=None, **document):
    document = {"openapi": "3.0.3", "components": {"schemas": schemas}} | document
    return read(json.dumps(document | {"paths": paths}))


def request(operation, arguments, path="/a", **document):
    [found] = listing({path: {"post": operation}}, **document).operations
    assert problem_with(arguments, found.parameters) is None
    return build(Route.model_validate(found.binding), arguments)


# The table of examples in the OpenAPI specification.
@pytest.mark.parametrize(
    ("place", "style", "explode", "expected"),
    [
        ("path", "simple", False, "blue blue,black R,100,G,200"),
        ("path", "simple", True, "blue blue,black R=100,G=200"),
        ("path", "label", False, ".blue .blue,black .R,100,G,200"),
        ("path", "label", True, ".blue .blue.black .R=100.G=200"),
        ("path", "matrix", False, ";c=blue ;c=blue,black ;c=R,100,G,200"),
        ("path", "matrix", True, ";c=blue ;c=blue;c=black ;R=100;G=200"),
        ("query", "form", False, "c=blue c=blue,black c=R,100,G,200"),
        ("query", "form", True, "c=blue c=blue&c=black R=100&G=200"),
        ("query", "spaceDelimited", False, "c=blue c=blue%20black c=R%20100%20G%20200"),
        ("query", "pipeDelimited", False, "c=blue c=blue%7Cblack c=R%7C100%7CG%7C200"),
        (
            "query",
            "deepObject",
            True,
            "c=blue c%5B0%5D=blue&c%5B1%5D=black c%5BR%5D=100&c%5BG%5D=200",
        ),
        ("header", "simple", True, "blue blue,black R=100,G=200"),
        ("cookie", "form", False, "c=blue c=blue,black c=R,100,G,200"),
    ],
)
def test_parameters_are_sent_in_their_style(place, style, explode, expected):
    operation = {
        "parameters": [{"name": "c", "in": place, "style": style, "explode": explode, "schema": {}}]
    }
    values = ("blue", ["blue", "black"], {"R": 100, "G": 200.0})
    sent = [request(operation, {"c": v}, "/{c}" if place == "path" else "/") for v in values]
    words = [r.path[1:] + "&".join(r.query + r.cookies) + r.headers.get("c", "") for r in sent]
    assert words == expected.split()


def test_bodies_are_sent_as_described():
    named_thrice = body({"properties": {"id": TEXT}}) | {
        "parameters": [{"name": "id", "in": "query"}]
    }
    sent = request(named_thrice, {"id": "1", "id_query": "a&b", "body": {"id": "3"}}, "/a/{id}")
    assert (sent.path, sent.query, sent.body) == ("/a/1", ["id=a%26b"], b'{"id":"3"}')

    fields = {"tags": TEXTS, "meta": {"type": "object"}, "card": {"type": "object"}}
    values = {"tags": ["a b", "c"], "meta": {"x": 1}, "card": {"y": True}}
    form = body({"properties": fields}, FORM, encoding={"card": {"style": "deepObject"}})
    assert (
        request(form, values).body == b"tags=a%20b&tags=c&meta=%7B%22x%22%3A1%7D&card%5By%5D=true"
    )

    old = [
        {"name": "tags", "in": "formData", **TEXTS, "collectionFormat": "pipes"},
        {"name": "file", "in": "formData", "type": "file", "required": True},
        {"name": "ids", "in": "query", **TEXTS},
    ]
    values = {"tags": ["a", "b"], "file": "año", "ids": ["1", "2"]}
    sent = request({"parameters": old}, values, openapi=None, swagger="2.0")
    head = f"Content-Type: {sent.headers['Content-Type']}\r\n\r\n".encode()
    tags, file = message_from_bytes(head + sent.body).get_payload()
    assert sent.headers["Content-Type"].startswith(MULTIPART) and sent.query == ["ids=1,2"]
    assert (tags.get_payload(), file.get_filename()) == ("a|b", "file")
    assert file.get_payload(decode=True).decode() == "año"

    assert request(body({"type": "object"}, "application/xml"), {"body": "<a/>"}).body == b"<a/>"
    assert request(body(TEXTS), {}).body is None
    with pytest.raises(Unsendable, match="one line"):
        request({"parameters": [{"name": "X-A", "in": "header"}]}, {"X-A": "a\r\nHost: b"})


SCHEMAS = {
    "Named": {"properties": {"id": TEXT | {"readOnly": True}, "name": TEXT}, "required": ["id"]},
    "Pet": {
        "allOf": [ref("Named"), {"required": ["name"]}],
        "properties": {
            "parent": ref("Pet"),
            "size": {"type": "integer", "minimum": 0, "exclusiveMinimum": True, "nullable": True},
            "food": {"oneOf": [{"const": "fish"}, {"type": "array"}]},
        },
    },
}


def test_schemas_come_out_plain_and_bounded():
    [pet] = listing({"/pets": {"post": body(ref("Pet"))}}, SCHEMAS).operations
    parent = pet.parameters["properties"]["parent"]
    assert parent.pop("properties").keys() == {"parent", "size", "food", "name"}
    assert pet.parameters == {
        "type": "object",
        "properties": {
            "parent": {"type": "object", "required": ["name"]},
            "size": {"type": ["integer", "null"], "exclusiveMinimum": 0},
            "food": {"anyOf": [TEXT | {"enum": ["fish"]}, {"type": "array", "items": {}}]},
            "name": TEXT,
        },
        "required": ["name"],
        "additionalProperties": False,
    }

    levels = {
        f"L{n}": {"properties": {k: ref(f"L{n + 1}") for k in "abcdefghij"}} for n in range(30)
    }
    [wide] = listing({"/": {"post": body(ref("L0"))}}, levels | {"L30": TEXT}).operations
    assert len(json.dumps(wide.parameters)) < 60_000 and len(wide.parameters["properties"]) == 10

    laughs = "".join(
        f"a{n}: &a{n} {{allOf: [{', '.join([f'*a{n - 1}'] * 9)}]}}\n" for n in range(1, 30)
    )
    operation = "{post: {operationId: no, parameters: [{name: on, in: query, schema: *a29}]}}"
    [found] = read(f"openapi: 3.1\na0: &a0 {{}}\n{laughs}paths: {{/a: {operation}}}").operations
    assert (found.name, found.parameters["properties"]) == ("no", {"on": {}})


def test_names_are_legal_unique_and_stable():
    ids = [None, "list", "list", "a.b", "a_b", "2 años/é", "x" * 90, "x" * 91, "日本"]
    paths = {f"/p{n}/{{id}}": {"get": {"operationId": each}} for n, each in enumerate(ids)}
    names = {each.label: each.name for each in listing(paths).operations}
    assert {"get_p0_id", "a_b", "_2_anos_e"} < set(names.values())
    assert len(set(names.values())) == len(ids)
    assert all(re.fullmatch(r"[A-Za-z_][\w-]{0,63}", name, re.ASCII) for name in names.values())
    assert {o.label: o.name for o in listing(dict(reversed(paths.items()))).operations} == names


def test_faults_are_named_and_sink_only_their_operation():
    server = {"url": "https://{zone}.example.com/v1/", "variables": {"zone": {"default": "eu"}}}
    found = listing(
        {
            "/good": {"get": {}, "put": body(ref("Gone"))},
            "/far": {"get": {"parameters": [{"$ref": "https://example.com/p.json#/a"}]}},
        },
        servers=[server],
    )
    assert [each.name for each in found.operations] == ["get_good"]
    assert found.servers == ["https://eu.example.com/v1"]
    gone, far = (f"{each.label}: {each.cause}" for each in found.skipped)
    assert gone == "PUT /good: requestBody: “#/components/schemas/Gone” does not exist."
    assert far.startswith("GET /far: parameters[0]: ") and "another file" in far

    for source, cause in {
        "a: 1\n b: 2": "Line 2, column 3: mapping values",
        "a: " + "[" * 500: "nested too deeply",
        "a: &a [*a]": "Line 1, column 8: This alias",
        "a:\n\tb: 1": "Line 2, column 1: .* a tab",
        "<!doctype html>": "web page",
        "": "not an API description",
        "swagger: '1.2'": "Version 1.2",
        "openapi: 3.0.0": "no usable operation",
    }.items():
        with pytest.raises(Invalid, match=cause):
            read(source)


def places(node):
    for key, inner in node.items() if isinstance(node, dict) else enumerate(node):
        yield node, key
        if isinstance(inner, dict | list):
            yield from places(inner)


FORMED = body({"properties": {"a": TEXTS}}, MULTIPART, encoding={"a": {"contentType": "a/b"}})
SAMPLE = {
    "info": {"title": "Pets"},
    "servers": [{"url": "/{v}", "variables": {"v": {"default": "1"}}}],
    "security": [{"k": []}],
    "components": {
        "schemas": SCHEMAS,
        "securitySchemes": {"k": {"type": "apiKey", "in": "query", "name": "k"}},
    },
    "paths": {
        "/a/{id}": {
            "parameters": [{"name": "q", "in": "query", "style": "form", "schema": TEXTS}],
            "post": body(ref("Pet")) | {"operationId": "a", "responses": {"200": {"content": {}}}},
            "put": FORMED,
        }
    },
}
ODD = [
    None,
    True,
    -1,
    1.5,
    "",
    "\0",
    "#",
    "body",
    "http://[",
    [],
    [[]],
    [{}],
    {},
    {"$ref": "#"},
    {"$ref": []},
]


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(st.sampled_from(["2.0", "3.1.0"]), st.integers())
def test_no_damage_to_a_description_crashes_the_reader(version, seed):
    random = Random(seed)
    document = json.loads(json.dumps(SAMPLE))
    for node, key in random.sample(list(places(document)), 4):
        node[key] = copy.deepcopy(random.choice(ODD))
    try:
        found = read(json.dumps(document | {"openapi": version}), "https://example.com/api.json")
    except Invalid:
        return
    for operation in found.operations:
        Draft202012Validator.check_schema(operation.parameters)
        assert '"$ref": "' not in json.dumps(operation.parameters)
