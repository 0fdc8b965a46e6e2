package api

func (s *server) statusWebhookRoutes() {}
