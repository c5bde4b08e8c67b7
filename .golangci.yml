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
        core:
          files:
          - "**/pkg/internal/{roster,report,findings,judge,prompt,policyloop,index}/*.go"
          - "!$test"
          deny:
          - {pkg: k8s.io/client-go, desc: the core holds no client}
          - {pkg: sigs.k8s.io/controller-runtime, desc: the core holds no client}
          - {pkg: github.com/failover-cleanup/failover-cleanup/pkg/internal/hub, desc: the core holds no client}
          - {pkg: github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot, desc: the core holds no client}
          - {pkg: github.com/failover-cleanup/failover-cleanup/pkg/internal/manager, desc: controllers import the core}
          - {pkg: github.com/failover-cleanup/failover-cleanup/pkg/internal/agent, desc: controllers import the core}
        upstream:
          files:
          - "**/pkg/internal/{argocd,ramen,ocm,object,text}/*.go"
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
          - github.com/failover-cleanup/failover-cleanup/pkg/internal/object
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
