version: "2"
linters:
  enable:
    - bodyclose
    - containedctx
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - nilnil
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    errcheck:
      exclude-functions:
        - crypto/rand.Read # never fails
        - (*github.com/jackc/pgx/v5.Conn).Close
    depguard:
      rules:
        concepts:
          files:
            - "**/internal/{access,address,audit,blob,campaign,catalog,condition,consent,content,delivery,directory,entity,event,imports,inbox,input,key,login,memo,notify,page,privacy,problem,push,readiness,realtime,reminder,report,retention,schedule,secret,table,render,sms,tracing,webhook,digest,restraint,allowance,work}/*.go"
            - "!$test"
          deny:
            - {pkg: net/http, desc: a concept knows nothing of HTTP}
            - {pkg: database/sql, desc: a concept knows no driver}
            - {pkg: github.com/jackc, desc: a concept knows no driver}
            - {pkg: github.com/tidings/tidings/internal/store, desc: a concept knows no adapter}
            - {pkg: github.com/tidings/tidings/internal/provider, desc: a concept knows no adapter}
            - {pkg: github.com/tidings/tidings/internal/realtime/, desc: a concept knows no adapter}
            - {pkg: github.com/tidings/tidings/internal/queue/, desc: a concept knows no adapter}
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
