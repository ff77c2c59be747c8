(struct_specifier name: (_) @name body: (_) @body) @class
(union_specifier name: (_) @name body: (_) @body) @class
(enum_specifier name: (_) @name body: (_) @body) @class
(type_definition declarator: (type_identifier) @name) @class
(function_definition declarator: [
  (function_declarator declarator: (identifier) @name)
  (pointer_declarator declarator: (function_declarator declarator: (identifier) @name))
  (pointer_declarator declarator: (pointer_declarator declarator: (function_declarator declarator: (identifier) @name)))
] body: (_) @body) @function
(declaration declarator: [
  (function_declarator declarator: (identifier) @name)
  (pointer_declarator declarator: (function_declarator declarator: (identifier) @name))
]) @function
(preproc_function_def name: (_) @name) @function
(preproc_def name: (_) @name) @variable
(enumerator name: (_) @name) @variable
(field_declaration declarator: [(field_identifier) @name (_ declarator: (field_identifier) @name)]) @variable
(declaration declarator: [(identifier) @name (init_declarator declarator: (identifier) @name)]) @variable

(preproc_include path: (_) @module) @import

(parameter_declaration declarator: [(identifier) @local (_ declarator: (identifier) @local)])
(declaration declarator: [(identifier) @local (_ declarator: [(identifier) @local (_ declarator: (identifier) @local)])])
