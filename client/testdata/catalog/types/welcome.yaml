name: Welcome
category: account
channels:
  email:
    subject: "Welcome, {{ recipient.name | default: 'there' }}"
    text: "Your first day is {{ startsOn }}."
