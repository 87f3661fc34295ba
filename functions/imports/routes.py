from functions.imports.claude_code.operations import import_transcripts
from functions.imports.feeds.operations import import_subscriptions
from functions.imports.karakeep.routes import ROUTES as KARAKEEP
from functions.imports.markdown import import_markdown
from functions.imports.monitors.operations import import_gatus, import_kuma
from functions.imports.references.routes import ROUTES as REFERENCES
from functions.imports.seed.operations import apply_seed, export_seed
from functions.imports.uploads.routes import ROUTES as UPLOADS
from functions.imports.void1 import operations as void1
from functions.imports.wikis import placing, writing
from shared.rest import Route

ROUTES = [
    *UPLOADS,
    *REFERENCES,
    *KARAKEEP,
    Route("POST", "/api/imports/pages/places", placing.place_pages),
    Route("POST", "/api/imports/pages", writing.import_pages),
    Route("POST", "/api/imports/projects", void1.import_projects),
    Route("POST", "/api/imports/conversations", void1.import_conversations),
    Route("POST", "/api/imports/services", void1.import_services),
    Route("POST", "/api/imports/personas", void1.import_personas),
    Route("POST", "/api/imports/feeds", import_subscriptions),
    Route("POST", "/api/imports/markdown", import_markdown),
    Route("POST", "/api/imports/claude-code", import_transcripts),
    Route("POST", "/api/imports/gatus", import_gatus),
    Route("POST", "/api/imports/kuma", import_kuma),
    Route("POST", "/api/imports/seed", apply_seed),
    Route("GET", "/api/imports/export", export_seed),
]
