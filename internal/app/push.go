package app

import "context"

func (a *App) wirePush(context.Context, Options) error { return nil }
