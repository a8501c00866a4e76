package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"bridle/internal/deliver"
	"bridle/internal/postgres"
	"bridle/internal/secret"
)

func (a *App) openStorage(ctx context.Context) (err error) {
	if err := os.MkdirAll(a.Data, 0o700); err != nil {
		return fmt.Errorf("the data folder cannot be made: %w", err)
	}
	url := a.DatabaseURL
	if url == "" {
		if url, err = a.startCluster(ctx); err != nil {
			return err
		}
	}
	key := a.SecretKey
	if key == "" {
		if key, err = secret.KeyFromFile(a.keyFile()); err != nil {
			return fmt.Errorf("the secret key cannot be read: %w", err)
		}
	}
	a.signer = deliver.Signer(key)
	if a.Box, err = secret.NewBox(key); err != nil {
		return err
	}
	if a.Pool, err = postgres.Connect(ctx, url); err != nil {
		return err
	}
	a.onClose(a.Pool.Close)
	return nil
}

func (a *App) startCluster(ctx context.Context) (url string, err error) {
	lock, err := postgres.Lock(filepath.Join(a.Data, "bridle.lock"))
	if errors.Is(err, postgres.ErrLocked) {
		return "", fmt.Errorf("the data folder %s is %w, because another Bridle is using it: stop that one, or give another --data", a.Data, err)
	} else if err != nil {
		return "", err
	}
	a.onClose(func() { _ = lock.Close() })
	cluster, err := postgres.Start(ctx, a.clusterFolder())
	if err != nil {
		return "", err
	}
	a.onClose(cluster.Stop)
	return cluster.URL(), nil
}

func (o Options) keyFile() string       { return filepath.Join(o.Data, "secret.key") }
func (o Options) clusterFolder() string { return filepath.Join(o.Data, "postgres") }
