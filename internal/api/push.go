package api

func (s *server) pushRoutes() {}
