"""`python -m service.api.description` prints what a server gives at /openapi.json."""

import json

from service.api.app import routed_app

if __name__ == "__main__":
    print(json.dumps(routed_app().openapi(), indent=1))
