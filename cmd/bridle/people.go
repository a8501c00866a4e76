package main

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"time"

	"bridle/internal/client"
	"bridle/internal/people"
	"bridle/internal/postgres"
)

type inviteCommand struct {
	remote
	Email      string            `arg:"" help:"The person's email."`
	Name       string            `help:"Their name."`
	Tenant     string            `help:"Their tenant (default: yours). A new name makes a tenant."`
	Roles      []string          `help:"Their roles." placeholder:"ROLE"`
	Attributes map[string]string `help:"What a tool's arguments can be bound to." placeholder:"NAME=VALUE" mapsep:","`
}

func (c *inviteCommand) Run(ctx context.Context, api client.Client) error {
	link, err := client.Call[people.Link](ctx, api, "POST /invitations",
		client.Fields{"email": c.Email, "name": c.Name, "tenant": c.Tenant, "roles": c.Roles, "attributes": c.Attributes})
	if err == nil {
		printLink(link)
	}
	return err
}

func printLink(link people.Link) {
	fmt.Printf("%s can choose a password until %s: %s\n", link.User.Email, link.ExpiresAt.Format(time.RFC1123), link.URL)
}

type resetPasswordCommand struct {
	storage
	PublicURL    siteAddress `help:"The address at which people reach the site." default:"http://127.0.0.1:8080" placeholder:"URL"`
	SecondFactor bool        `help:"Remove their second factor too." env:"-"`
	Email        string      `arg:"" help:"The user's email. Their password and sessions end at once."`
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
	pool, err := postgres.Connect(ctx, options.DatabaseURL, slog.Default())
	if err != nil {
		return fmt.Errorf("the server must be running: %w", err)
	}
	defer pool.Close()
	accounts := people.Service{Pool: pool, PublicURL: c.PublicURL.String()}
	link, err := accounts.Recover(ctx, c.Email, c.SecondFactor)
	if err == nil {
		printLink(link)
	}
	return err
}
