"""Who an agent is: its name, its files and their checksums; and running a user's code."""

# ruff: noqa: F401 - It only hands these names on.
from durak_agents.loading import builtin
from durak_agents.loading.builtin import pinned
from durak_agents.loading.checksums import Checksums, changed_files, checksums, files_named, sha256
from durak_agents.loading.description import Description, code_files
from durak_agents.loading.identity import (
    Origin,
    code_checksum,
    full_name_of,
    identity_of,
    origin_of,
    trusted,
)
from durak_agents.loading.models import model_named, versioned_network
from durak_agents.loading.names import split_settings
from durak_agents.user_code.code import (
    describe_failure,
    function_name,
    import_object,
    is_reference,
    reported_as,
    users_function,
)
