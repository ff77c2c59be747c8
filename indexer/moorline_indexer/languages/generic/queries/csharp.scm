(class_declaration name: (_) @name (base_list)? @bases body: (_)? @body) @class
(struct_declaration name: (_) @name (base_list)? @bases body: (_)? @body) @class
(record_declaration name: (_) @name (base_list)? @bases body: (_)? @body) @class
(interface_declaration name: (_) @name (base_list)? @bases body: (_)? @body) @class
(enum_declaration name: (_) @name body: (_)? @body) @class
(delegate_declaration name: (_) @name) @class
(method_declaration name: (_) @name body: (_)? @body) @function
(constructor_declaration name: (_) @name body: (_)? @body) @function
(local_function_statement name: (_) @name body: (_)? @body) @function
(property_declaration name: (_) @name) @variable
(field_declaration (variable_declaration (variable_declarator name: (_) @name))) @variable
(event_field_declaration (variable_declaration (variable_declarator name: (_) @name))) @variable
(enum_member_declaration name: (_) @name) @variable
(record_declaration (parameter_list (parameter name: (_) @name) @variable))

(parameter name: (_) @local)
(local_declaration_statement (variable_declaration (variable_declarator name: (_) @local)))
