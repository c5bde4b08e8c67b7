version: "2"
run:
  timeout: 30m
linters:
  enable:
  - bodyclose
  - depguard
  - errorlint
  - gocritic
  - gosec
  - misspell
  - nilerr
  - nolintlint
  - revive
  - unconvert
  - unparam
  - usestdlibvars
  settings:
    # Imports run one way: commands, then controllers, then the core, then upstream knowledge and API types.
    depguard:
      rules:
        controllers:
          files:
          - "**/addon/*.go"
          - "**/pkg/internal/{manager,agent,hub,snapshot,health,logging}/**"
          - "!$test"
          deny:
          - {pkg: github.com/failover-cleanup/failover-cleanup/pkg/internal/command, desc: commands import the rest}
        core:
          files:
          - "**/pkg/internal/{protocol,detect,judge,hub/index}/**"
          - "!$test"
          list-mode: strict
          allow:
          - $gostd
          - k8s.io/api/
          - k8s.io/apimachinery
          - github.com/failover-cleanup/failover-cleanup/pkg/apis
          - github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream
          - github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase
          - github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol
          - github.com/failover-cleanup/failover-cleanup/pkg/internal/judge
          - github.com/failover-cleanup/failover-cleanup/pkg/internal/detect
        upstream:
          files:
          - "**/pkg/internal/{upstream,phrase}/**"
          - "!$test"
          list-mode: strict
          allow:
          - $gostd
          - k8s.io/apimachinery
          - open-cluster-management.io/api
          - github.com/ramendr/ramen/api
          - github.com/Masterminds/sprig
          - github.com/gobwas/glob
          - github.com/failover-cleanup/failover-cleanup/pkg/apis
          - github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube
        product:
          files:
          - "**/{pkg,addon}/**"
          - "!**/pkg/cli/*.go"
          - "!$test"
          deny:
          - {pkg: github.com/failover-cleanup/failover-cleanup/pkg/cli, desc: commands import the rest}
          - {pkg: github.com/failover-cleanup/failover-cleanup/test, desc: the product holds no code for tests}
  exclusions:
    rules:
    # Tests and the release tool run programs, and open files, whose paths they have just worked out.
    - path: (^test/|^release/|_test\.go$)
      linters: [gosec]
      text: "G(101|115|118|122|204|304|404|70[0-9])"
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/failover-cleanup]
