// Package webhook tells the host what became of messages.
package webhook

// Service keeps and sends status webhooks.
type Service struct{}
