/** Runs `work` with these variables and no others. */
export function withVariables(variables, work) {
  const real = { ...process.env };
  const become = (env) => {
    for (const name of Object.keys(process.env)) delete process.env[name];
    Object.assign(process.env, env);
  };
  become(variables);
  try {
    return work();
  } finally {
    become(real);
  }
}
