# What the demo's catalog needs to be sent for real. The demo itself does not read this file.
publicUrl: https://notify.sunnydays.example
catalog: ./catalog
providers:
  - name: mail
    kind: sendgrid
    apiKey: ${SENDGRID_KEY}
    from: Sunny Days <hello@sunnydays.example>
    rateLimit: {limit: 100, window: 1s}
    failover: relay
  - name: relay
    kind: smtp
    host: smtp.sunnydays.example
    username: tidings
    password: ${SMTP_PASSWORD}
    from: Sunny Days <hello@sunnydays.example>
    rateLimit: {limit: 2000, window: 1d}
  - name: sms
    kind: twilio
    accountSid: ${TWILIO_SID}
    authToken: ${TWILIO_TOKEN}
    from: "+12025550100"
    rateLimit: {limit: 1, window: 1s}
  - {name: push, kind: webpush, contact: ops@sunnydays.example}
  - {name: slack, kind: slack, rooms: {staff: "${SLACK_STAFF_URL}"}}
  - {name: teams, kind: teams, rooms: {managers: "${TEAMS_MANAGERS_URL}"}}
webhooks:
  - name: app
    url: https://app.sunnydays.example/hooks/tidings
    secret: ${WEBHOOK_SECRET}
    events: [message.bounced, message.failed]
