// Without validatorUrl: null, Swagger UI would send this server's address to another host.
SwaggerUIBundle({ url: "openapi.json", dom_id: "#docs", deepLinking: true, validatorUrl: null });
