"""The endpoints for files. Two of them carry a file's bytes in place of JSON."""

from brigade_mcp.wire.api import Endpoint
from brigade_mcp.wire.files import FileInfo, FileRef, FileSpace, Upload, UploadPlan, UploadVerdict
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
    path="/v1/upload-plans",
    access="sender",
    request=UploadPlan,
    reply=UploadVerdict,
    summary="Ask whether an upload is needed, and would be taken",
)

# The request's fields travel in the query, and the body is the file.
UPLOAD = Endpoint(
    method="POST",
    path="/v1/files",
    access="sender",
    request=Upload,
    reply=FileInfo,
    summary="Upload a file, for a send to name",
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

ENDPOINTS = (SPACE, PLAN, UPLOAD, INFO, DOWNLOAD)
