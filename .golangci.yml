version: "2"
run:
  timeout: 30m
linters:
  enable:
  - bodyclose
  - depguard
  - errorlint
  - forbidigo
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
    # Imports run down the layers of docs/architecture.md. Each rule keeps one layer from all those below it.
    depguard:
      rules:
        below-command:
          files: ["**/pkg/internal/{manager,agent,snapshot,removal,hub,detect,kind,cluster,judge,lists,workload,protocol,upstream,phrase,health,logging}/**", "!$test"]
          deny: [{pkg: github.com/failover-cleanup/failover-cleanup/pkg/internal/command, desc: imports run down the layers}]
        below-manager:
          files: ["**/pkg/internal/{agent,snapshot,removal,hub,detect,kind,cluster,judge,lists,workload,protocol,upstream,phrase,health,logging}/**", "!$test"]
          deny: [{pkg: github.com/failover-cleanup/failover-cleanup/pkg/internal/manager, desc: imports run down the layers}]
        below-agent:
          files: ["**/pkg/internal/{snapshot,removal,hub,detect,kind,cluster,judge,lists,workload,protocol,upstream,phrase,health,logging}/**", "!$test"]
          deny: [{pkg: github.com/failover-cleanup/failover-cleanup/pkg/internal/agent, desc: imports run down the layers}]
        below-snapshot:
          files: ["**/pkg/internal/{removal,hub,detect,kind,cluster,judge,lists,workload,protocol,upstream,phrase,health,logging}/**", "!$test"]
          deny: [{pkg: github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot, desc: imports run down the layers}]
        below-removal:
          files: ["**/pkg/internal/{hub,detect,kind,cluster,judge,lists,workload,protocol,upstream,phrase,health,logging}/**", "!$test"]
          deny: [{pkg: github.com/failover-cleanup/failover-cleanup/pkg/internal/removal, desc: imports run down the layers}]
        below-hub:
          files: ["**/pkg/internal/{detect,kind,cluster,judge,lists,workload,protocol,upstream,phrase,health,logging}/**", "!$test"]
          deny: [{pkg: github.com/failover-cleanup/failover-cleanup/pkg/internal/hub, desc: imports run down the layers}]
        below-detect:
          files: ["**/pkg/internal/{kind,cluster,judge,lists,workload,protocol,upstream,phrase,health,logging}/**", "!$test"]
          deny: [{pkg: github.com/failover-cleanup/failover-cleanup/pkg/internal/detect, desc: imports run down the layers}]
        below-kind:
          files: ["**/pkg/internal/{cluster,judge,lists,workload,protocol,upstream,phrase,health,logging}/**", "!$test"]
          deny: [{pkg: github.com/failover-cleanup/failover-cleanup/pkg/internal/kind, desc: imports run down the layers}]
        below-cluster:
          files: ["**/pkg/internal/{judge,lists,workload,protocol,upstream,phrase,health,logging}/**", "!$test"]
          deny: [{pkg: github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster, desc: imports run down the layers}]
        below-judge:
          files: ["**/pkg/internal/{lists,workload,protocol,upstream,phrase,health,logging}/**", "!$test"]
          deny: [{pkg: github.com/failover-cleanup/failover-cleanup/pkg/internal/judge, desc: imports run down the layers}]
        below-lists:
          files: ["**/pkg/internal/{workload,protocol,upstream,phrase,health,logging}/**", "!$test"]
          deny: [{pkg: github.com/failover-cleanup/failover-cleanup/pkg/internal/lists, desc: imports run down the layers}]
        below-workload:
          files: ["**/pkg/internal/{protocol,upstream,phrase,health,logging}/**", "!$test"]
          deny: [{pkg: github.com/failover-cleanup/failover-cleanup/pkg/internal/workload, desc: imports run down the layers}]
        below-protocol:
          files: ["**/pkg/internal/{upstream,phrase,health,logging}/**", "!$test"]
          deny: [{pkg: github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol, desc: imports run down the layers}]
        no-client:
          files: ["**/pkg/internal/{hub/index,detect,kind,cluster,judge,lists,workload,protocol,upstream,phrase}/**", "!$test"]
          deny:
          - {pkg: k8s.io/client-go, desc: the rules are pure}
          - {pkg: sigs.k8s.io/controller-runtime, desc: the rules are pure}
          - {pkg: net/http, desc: the rules are pure}
        no-kind:
          files: ["**/pkg/internal/{judge,lists,workload,manager/cleanup,manager/grant,removal/agent,agent/orders}/**", "!$test"]
          deny:
          - {pkg: github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd, desc: this serves every kind of workload}
          - {pkg: github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/subscription, desc: this serves every kind of workload}
          - {pkg: github.com/failover-cleanup/failover-cleanup/pkg/internal/kind/, desc: this serves every kind of workload}
        no-method:
          files: ["**/pkg/internal/manager/cleanup/**", "!$test"]
          deny:
          - {pkg: github.com/failover-cleanup/failover-cleanup/pkg/internal/removal/agent, desc: the state machine serves every method}
          - {pkg: github.com/failover-cleanup/failover-cleanup/pkg/internal/removal/application, desc: the state machine serves every method}
          - {pkg: github.com/failover-cleanup/failover-cleanup/pkg/internal/removal/decision, desc: the state machine serves every method}
        product:
          files:
          - "**/{pkg,addon}/**"
          - "!**/pkg/cli/*.go"
          - "!$test"
          deny:
          - {pkg: github.com/failover-cleanup/failover-cleanup/pkg/cli, desc: commands import the rest}
          - {pkg: github.com/failover-cleanup/failover-cleanup/test, desc: the product holds no code for tests}
    gosec:
      config:
        # The default also takes a rule's PassMessage for a password.
        G101: {pattern: '(?i)passwd|password|pwd|secret|token|apiKey|bearer|cred'}
    forbidigo:
      forbid:
      - {pattern: '^v1alpha1\.Kind[A-Z]', msg: ask the kind}
      - {pattern: '^v1alpha1\.Method[A-Z]', msg: ask the method}
  exclusions:
    rules:
    # The executor, the grant, the judge and the state machine name no kind, and the state machine names no method.
    - path-except: ^pkg/internal/(judge|lists|workload|manager/cleanup|manager/grant|removal/agent|agent/orders)/
      linters: [forbidigo]
    - path-except: ^pkg/internal/manager/cleanup/
      linters: [forbidigo]
      text: ask the method
    - path: _test\.go$
      linters: [forbidigo]
    # Tests and the release tool run programs, and open files, whose paths they have just worked out.
    - path: (^test/|^release/|_test\.go$)
      linters: [gosec]
      text: "G(101|115|118|122|204|304|404|70[0-9])"
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/failover-cleanup]
