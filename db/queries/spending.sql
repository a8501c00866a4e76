-- name: SpendingAdd :exec
INSERT INTO spending (tenant, month, tokens, cost) VALUES ($1, $2, $3, $4)
ON CONFLICT (month, tenant) DO UPDATE SET tokens = spending.tokens + excluded.tokens, cost = spending.cost + excluded.cost;

-- name: SpendingRaise :exec
INSERT INTO spending (tenant, month, raises) VALUES ($1, $2, $3)
ON CONFLICT (month, tenant) DO UPDATE SET raises = greatest(spending.raises, excluded.raises);

-- name: SpendingList :many
SELECT tenant, tokens, cost, raises FROM spending WHERE month = $1;
