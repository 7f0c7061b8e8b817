production: {adapter: postgresql, host: db, database: app, username: app, password: app, pool: 4}
