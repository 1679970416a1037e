/** Lint rules that keep the source to one thing a statement. Tests may be terser. */
const ROOT = decodeURIComponent(new URL("..", import.meta.url).pathname);

function rule(message: string, selector: string, isFault = (_: Deno.lint.Node) => true): Deno.lint.Rule {
  return {
    create(context): Deno.lint.LintVisitor {
      if (context.filename.startsWith(`${ROOT}tests/`)) return {};
      return {
        [selector](node: Deno.lint.Node): void {
          if (isFault(node)) context.report({ node, message });
        },
      };
    },
  };
}

function isUsedAsValue(node: Deno.lint.Node): boolean {
  const { parent } = node as Deno.lint.AssignmentExpression;
  if (parent.type === "ForStatement") return parent.test === node;
  return parent.type !== "ExpressionStatement";
}

export default {
  name: "plain",
  rules: {
    "no-assignment-as-value": rule(
      "Assign in a statement of its own.",
      "AssignmentExpression",
      isUsedAsValue,
    ),
    "no-comma-operator": rule("Write a statement for each expression.", "SequenceExpression"),
    "no-nested-ternary": rule(
      "Use if statements or a table, not a ternary within a ternary.",
      "ConditionalExpression > ConditionalExpression",
    ),
    "one-declaration": rule(
      "Declare each variable in a statement of its own.",
      "VariableDeclaration[declarations.length > 1]",
    ),
  },
} satisfies Deno.lint.Plugin;
