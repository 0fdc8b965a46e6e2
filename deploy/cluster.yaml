# What every process of compose.yaml reads.
listen: :8080
publicUrl: ${TIDINGS_PUBLIC_URL}
environment: production
adminKey: ${TIDINGS_ADMIN_KEY}
database: ${TIDINGS_DATABASE}
redis: ${TIDINGS_REDIS}

# Nothing is sent until there is a provider. Put its secret in .env.
# providers:
#   - name: mail
#     kind: smtp
#     host: smtp.example.com
#     username: tidings
#     password: ${SMTP_PASSWORD}
#     from: Sunny Days <hello@example.com>
