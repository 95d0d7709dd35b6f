"""The endpoints for files. Some carry a file's bytes in place of JSON."""

from brigade_mcp.wire.api import Endpoint
from brigade_mcp.wire.files import (
    FileInfo,
    FileRef,
    FileSpace,
    Upload,
    UploadPart,
    UploadPlan,
    UploadVerdict,
)
from brigade_mcp.wire.model import Empty

CONTENT_TYPE = "application/octet-stream"

SPACE = Endpoint(
    method="GET",
    path="/v1/files",
    access="sender",
    request=Empty,
    reply=FileSpace,
    summary="The limits on files, and the team's use of its quota",
)

PLAN = Endpoint(
    method="POST",
    path="/v1/uploads",
    access="sender",
    request=UploadPlan,
    reply=UploadVerdict,
    summary="Ask whether an upload is needed, and would be taken",
)

UPLOAD = Endpoint(
    method="POST",
    path="/v1/files",
    access="sender",
    request=Upload,
    reply=FileInfo,
    summary="Upload a file, for a send to name",
)

# This is for a client behind a proxy that refuses large requests, as nginx does by default.
UPLOAD_PART = Endpoint(
    method="PUT",
    path="/v1/uploads/{upload_id}",
    access="sender",
    request=UploadPart,
    reply=UploadVerdict,
    summary="Upload the next part of a file",
)

INFO = Endpoint(
    method="GET",
    path="/v1/files/{file_id}/info",
    access="member",
    request=FileRef,
    reply=FileInfo,
    summary="A file's name, size and hash",
)

# The reply's body is the file.
DOWNLOAD = Endpoint(
    method="GET",
    path="/v1/files/{file_id}",
    access="member",
    request=FileRef,
    reply=Empty,
    summary="Download a file",
)

ENDPOINTS = (SPACE, PLAN, UPLOAD, UPLOAD_PART, INFO, DOWNLOAD)

# In these the body is content, so the request's fields travel in the query.
WITH_CONTENT = (UPLOAD, UPLOAD_PART)
