name: Invoice paid
category: billing
event:
  entityType: invoice
  eventType: paid
  to: [{email: "{{ payer }}"}]
channels:
  email: {subject: "Invoice {{ source.id }} is paid", text: Thank you.}
