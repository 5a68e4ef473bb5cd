"""Flower's configuration file when MEMDESK_FLOWER_PASSWORD is set.

FLOWER_BASIC_AUTH is not used, as Flower splits it at each comma and accepts every piece as a login.
"""

import os

basic_auth = [f"memdesk:{os.environ['MEMDESK_FLOWER_PASSWORD']}"]
