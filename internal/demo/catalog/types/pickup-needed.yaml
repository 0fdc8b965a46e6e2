name: Pick-up needed
description: Asks a parent to come, first in the inbox, and by email and SMS only if they do not read it. Cancel it once they are there.
category: health-and-safety
required: true
urgent: true
escalation: {email: 2m, sms: 10m}
expiresAfter: 3h
schema:
  type: object
  required: [child, why]
  examples: [{child: Ivy, why: She has a fever.}]
channels:
  inApp:
    title: "Please pick up {{ child }}"
    markdown: "{{ why }}"
  email:
    subject: "Please pick up {{ child }}"
    markdown: "{{ why }} Please come as soon as you can, or call us."
  sms:
    text: "{{ businessUnit.name }}: please pick up {{ child }}. {{ why }}"
