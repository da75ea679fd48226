- insert:
    - id: mcp-triad
      name: '@deepseek-ai/dsh-mcp-client'
      config:
        serverName: triad
        transport: stdio
        command: triad
        args: [serve]
        env:
          # Without the ?? '', DSH would not start triad when the variable is unset.
          DEEPSEEK_API_KEY: !!js process.env.DEEPSEEK_API_KEY ?? ''
