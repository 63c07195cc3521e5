"""The arguments that several operations take, each described once."""

from typing import Annotated

from msgspec import Meta

from cortex_client.protocol.request import about

LARGEST_ID = 2**63 - 1

Number = Annotated[int, Meta(ge=-LARGEST_ID, le=LARGEST_ID)]
Id = Annotated[Number, about("The memory's id, as a search shows it")]
WriteProject = Annotated[str, about("Leave out for the current project")]
ReadProject = Annotated[str, about("Only this project. Leave out for the current one and personal notes")]
ExpectedProject = Annotated[str, about("Fail unless the memory belongs to this project")]
AllProjects = Annotated[bool, about("Read every project")]
SessionId = Annotated[str, about("Leave out unless you started a session with mem_session_start")]
Type = Annotated[str, about("decision, architecture, bugfix, pattern, config, discovery, learning or preference")]
Scope = Annotated[str, about("project, or personal for what holds in all of the user's projects")]
ReadScope = Annotated[str, about("Only project, or only personal")]
ReadOrg = Annotated[str, about("Only what was saved for this organisation")]
TopicKey = Annotated[str, about("A stable key such as architecture/auth. A save with a known key revises that memory")]
Directory = Annotated[str, about("A folder that decides the project, if not the working one")]
Page = Annotated[int, Meta(ge=1, le=1000), about("How many")]
Offset = Annotated[int, Meta(ge=0, le=LARGEST_ID), about("How many to pass over first")]
