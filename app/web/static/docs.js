// The examples depend on who asks, so the page is drawn anew when a key is given or taken away.

/** Swagger UI opens on a body's first media type, and can show no example in a file picker. */
function putExamplesFirst({ paths }) {
  for (const { requestBody } of Object.values(paths).flatMap(Object.values)) {
    const csv = requestBody?.content["text/csv"];
    if (csv) requestBody.content = { "text/csv": csv, ...requestBody.content };
  }
}

const wrapActions = {
  authorizeWithPersistOption: () => ({ apiKey }) => void show(apiKey?.value),
  logoutWithPersistOption: () => () => void show(),
};

async function show(key) {
  const response = await fetch("openapi.json", { headers: key ? { Authorization: `Bearer ${key}` } : {} });
  const spec = await response.json();
  if (response.status === 503) {
    document.getElementById("docs").textContent = spec.detail;
    return setTimeout(show, 1000, key);
  }
  putExamplesFirst(spec);
  const domNode = document.createElement("div");
  document.getElementById("docs").replaceChildren(domNode);
  const ui = SwaggerUIBundle({
    spec,
    domNode,
    deepLinking: true,
    validatorUrl: null, // Or Swagger UI would send this server's address to another host.
    plugins: [() => ({ statePlugins: { auth: { wrapActions } } })],
    onComplete: () => key && ui.preauthorizeApiKey("apiKey", key),
  });
}

show();
