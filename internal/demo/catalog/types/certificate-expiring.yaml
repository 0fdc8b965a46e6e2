name: Certificate expiring
description: Tells a member of staff, in the inbox only, that their first-aid certificate is running out.
category: staff
reminder:
  entityType: employee
  date: firstAid.expiresOn
  offsets: [-60d, -14d]
  to: [{kind: employee, id: "{{ source.id }}"}]
channels:
  inApp:
    title: "Your first-aid certificate expires in {{ reminder.days | abs }} days"
    markdown: "It is valid until {{ firstAid.expiresOn | date: '%B %-d, %Y' }}. Please book a refresher course."
locales:
  vi:
    inApp:
      title: "Chứng chỉ sơ cứu của bạn hết hạn sau {{ reminder.days | abs }} ngày"
      markdown: "Chứng chỉ có giá trị đến ngày {{ firstAid.expiresOn | date: '%d/%m/%Y' }}. Vui lòng đăng ký khóa học lại."
