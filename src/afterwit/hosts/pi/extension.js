export default function (pi) {
  const contexts = new Map() // by session: asked for once, so that the prompt's cached prefix holds

  function tell(event, ctx) {
    const { context, notice } = hook(event, {
      session_id: ctx.sessionManager.getSessionId(),
      transcript_path: ctx.sessionManager.getSessionFile(),
      cwd: ctx.cwd,
      unattended: !ctx.hasUI,
    })
    if (notice) ctx.ui.notify(notice, "info")
    return context
  }

  pi.on("before_agent_start", (event, ctx) => {
    const session = ctx.sessionManager.getSessionId()
    if (!contexts.has(session)) contexts.set(session, tell("SessionStart", ctx))
    if (contexts.get(session)) return { systemPrompt: `${event.systemPrompt}\n\n${contexts.get(session)}` }
  })

  pi.on("agent_settled", (event, ctx) => {
    if (!event.aborted) tell("Stop", ctx)
  })
}
