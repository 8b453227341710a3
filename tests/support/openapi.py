import re

import jsonschema


def conforming(api, response):
    """The response's JSON, once it is seen to be what the served description promises."""
    description = api.http.get("/openapi.json").json()
    request = response.request
    operation = next(
        methods[request.method.lower()]
        for path, methods in description["paths"].items()
        if re.fullmatch(re.sub(r"\{\w+\}", ".+", path), request.url.path) and request.method.lower() in methods
    )
    if response.is_success:
        assert set(request.url.params) <= {parameter["name"] for parameter in operation["parameters"]}
    schema = operation["responses"][str(response.status_code)]["content"]["application/json"]["schema"]
    jsonschema.validate(response.json(), {**schema, "components": description["components"]})
    return response.json()
