// Runs oidc-provider, with its development sign-in pages, for one client. Every login is a sample person in the group finance.
import { createServer } from "node:http"
import { pathToFileURL } from "node:url"

const [folder, redirectURI] = process.argv.slice(2)
const { default: Provider } = await import(pathToFileURL(`${folder}/lib/index.js`))
const server = createServer().listen(0, "127.0.0.1", () => {
  const issuer = `http://127.0.0.1:${server.address().port}`
  const provider = new Provider(issuer, {
    clients: [{ client_id: "bridle", client_secret: "a-sample-secret", redirect_uris: [redirectURI] }],
    claims: { email: ["email", "email_verified"], profile: ["name"], groups: ["groups"] },
    findAccount: (_, id) => ({
      accountId: id,
      claims: () => ({ sub: id, name: "Sample Person", email: `${id}@example.com`, email_verified: true, groups: ["finance"] }),
    }),
  })
  // Its pages ask for a web font, and a test makes no outside request.
  provider.use((context, next) => {
    context.set("Content-Security-Policy", "default-src 'self' 'unsafe-inline'")
    return next()
  })
  server.on("request", provider.callback())
  console.log(`issuer ${issuer}`)
})
