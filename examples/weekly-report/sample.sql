-- Sample orders, and a user who can only read them.
CREATE TABLE orders (id serial PRIMARY KEY, placed_on date NOT NULL, region text NOT NULL, amount numeric(10, 2) NOT NULL);
INSERT INTO orders (placed_on, region, amount) VALUES
    (current_date - 1, 'North', 120.00), (current_date - 2, 'North', 80.50), (current_date - 4, 'North', 99.50),
    (current_date - 3, 'South', 45.00), (current_date - 5, 'South', 30.25),
    (current_date - 20, 'South', 999.00);

CREATE USER sales_reader PASSWORD 'sample-password';
GRANT SELECT ON orders TO sales_reader;
