"""Flower's configuration file when MEMDESK_FLOWER_PASSWORD is set.

Flower's own variable would cut a password at each comma, and take every piece for a login.
"""

import os

basic_auth = [f"memdesk:{os.environ['MEMDESK_FLOWER_PASSWORD']}"]
