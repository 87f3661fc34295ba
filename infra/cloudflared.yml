# /etc/cloudflared/config.yml, on the machine that runs Void. docs/remote-access.md has the steps.
# Replace the tunnel's id, the host name, the team and the AUD tag.
tunnel: 00000000-0000-0000-0000-000000000000
credentials-file: /etc/cloudflared/void.json

ingress:
  # The first rule that matches wins. For health checks, heartbeats and deploy hooks from outside, give their
  # paths a Bypass policy in Access, and take the comment marks off this rule:
  # - hostname: void.example.com
  #   path: ^/(healthz|api/push/.+|api/webhooks/[^/]+/(gitea|github))$
  #   service: http://127.0.0.1:8420

  # For status pages and share links, give /status/* and /shared/* a Bypass policy too, and use this rule:
  # - hostname: void.example.com
  #   path: ^/(status|shared)/
  #   service: http://127.0.0.1:8420

  # For a connector in claude.ai, give the paths in docs/connector.md a Bypass policy, and use this rule:
  # - hostname: void.example.com
  #   path: ^/(connector/|\.well-known/oauth-)
  #   service: http://127.0.0.1:8420

  # The web app, the API and MCP (at /mcp) share one name.
  - hostname: void.example.com
    service: http://127.0.0.1:8420
    originRequest:
      # cloudflared refuses a request that did not pass Access, even if the Access application is deleted.
      # It reads `access` only inside a rule.
      access:
        required: true
        teamName: your-team # the name alone, without .cloudflareaccess.com
        audTag: [your-aud-tag]
  - service: http_status:404
