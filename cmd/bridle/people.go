package main

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"bridle/internal/people"
	"bridle/internal/postgres"
)

type peopleCommands struct {
	ResetPassword resetPasswordCommand `cmd:"" help:"Print a link that sets a user's password. Run it beside the server; it needs no token."`
}

type resetPasswordCommand struct {
	storage
	PublicURL string `help:"The address at which people reach the site." default:"http://127.0.0.1:8080" placeholder:"URL"`
	Email     string `arg:"" help:"The user's email. Their password and sessions end at once."`
}

func (c *resetPasswordCommand) Run(ctx context.Context) error {
	options, err := c.options("bridle")
	if err != nil {
		return err
	}
	if options.DatabaseURL == "" {
		cluster, err := postgres.Attach(filepath.Join(options.Data, "postgres"))
		if err != nil {
			return fmt.Errorf("%s holds no database: give the server's --data or --database-url", options.Data)
		}
		defer cluster.Stop()
		options.DatabaseURL = cluster.URL()
	}
	pool, err := postgres.Connect(ctx, options.DatabaseURL)
	if err != nil {
		return fmt.Errorf("the server must be running: %w", err)
	}
	defer pool.Close()
	accounts := people.Service{Pool: pool, PublicURL: strings.TrimSuffix(c.PublicURL, "/")}
	link, err := accounts.Recover(ctx, c.Email)
	if err == nil {
		fmt.Printf("%s can choose a password until %s: %s\n", link.User.Email, link.ExpiresAt.Format(time.RFC1123), link.URL)
	}
	return err
}
